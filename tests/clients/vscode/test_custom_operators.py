"""Reading and editing the example extension, in C++ and in Python."""

import pytest
from playwright.sync_api import expect

from tests.clients.vscode.stand_ins import cpp_extension

pytestmark = pytest.mark.xdist_group("vscode")


def place_of(file, text):
    """The line and column just inside the first such text."""
    before = file.read_text().partition(text)[0]
    return before.count("\n") + 1, len(before.rpartition("\n")[2]) + 2


def test_the_example_extension(start, vsix, extension, tmp_path):
    ops = extension / "ops.cpp"
    with start("kernels.cpp", [vsix, cpp_extension(tmp_path)]) as window:
        keyboard = window.page.keyboard
        # This file has none of the formats' words, but its repository has.
        expect(window.status_bar).to_contain_text("PyTorch 2.")
        window.go_to(*place_of(extension / "kernels.cpp", "constant_pad_nd"))
        keyboard.press("F2")
        name = window.page.locator(".rename-box input")
        expect(name).to_be_focused()
        name.fill("pad")
        keyboard.press("Enter")
        expect(window.line("at::pad(signal")).to_be_visible()

        window.open("ops.cpp")
        in_one_literal = [window.colour("echo(", token) for token in ("echo", "int", "delay", "0.5")]
        assert len(set(in_one_literal)) == 4
        assert [window.colour("int length", token) for token in ("int", "length")] == in_one_literal[1:3]

        expect(window.errors).to_have_count(1)
        expect(window.quick_fixes(*place_of(ops, "int64_t")).filter(has_text="Write `int`")).to_be_visible()
        window.choose_action("Write `int`")
        expect(window.line("downsample(")).to_contain_text("int factor=2")
        expect(window.errors).to_have_count(0)

        line, column = place_of(ops, 'echo", &')
        expect(window.hover(line, column)).to_contain_text("double decay")
        keyboard.press("Escape")
        keyboard.press("F12")
        expect(window.status_bar).to_contain_text(f"Ln {place_of(ops, 'echo(')[0]},")

        window.go_to(line, column)
        keyboard.press("End")
        window.accept('\nm.impl("fa', "fade_")
        expect(window.line('m.impl("fade_')).to_be_visible()
        keyboard.press("Control+Shift+K")
        expect(window.line('m.impl("fade_')).to_have_count(0)

        use_the_python_half(window, extension, in_one_literal[:3])


def use_the_python_half(window, extension, colours):
    keyboard, audio = window.page.keyboard, extension / "audio.py"
    window.open("audio.py")
    assert [window.colour("peak(Tensor", token) for token in ("peak", "bool", "keepdim")] == colours

    line, column = place_of(audio, "lenght")
    expect(window.quick_fixes(line, column).filter(has_text="`length").first).to_be_visible()
    window.choose_action("`length")
    expect(window.line("fade_(wet")).to_contain_text("length=200")

    expect(window.hover(*place_of(audio, "amplify_(wet"))).to_contain_text("float gain=2.")
    keyboard.press("Escape")

    window.go_to(line, column)
    keyboard.press("End")
    window.accept("\ntorch.ops.audio.downs", "downsample")
    expect(window.line("torch.ops.audio.downsample")).to_be_visible()
    keyboard.type("(wet, ")
    expect(window.page.locator(".parameter-hints-widget .parameter.active")).to_have_text("int factor=2")
    keyboard.press("Escape")

    # Taken now, because VS Code saves the files of a rename a moment after it.
    call, schema = place_of(audio, "echo(signal, 4000"), place_of(extension / "ops.cpp", "echo(")
    window.go_to(*call)
    keyboard.press("F2")
    name = window.page.locator(".rename-box input")
    expect(name).to_be_focused()
    name.fill("reverb")
    keyboard.press("Enter")
    expect(window.line("audio.reverb(signal")).to_be_visible()
    window.wait_until(lambda: all("reverb" in each.read_text() for each in (audio, extension / "ops.cpp")))

    window.go_to(*call)
    keyboard.press("F12")
    expect(window.active_tab).to_contain_text("ops.cpp")
    expect(window.status_bar).to_contain_text(f"Ln {schema[0]},")
    expect(window.line('m.impl("reverb", &echo_cpu')).to_be_visible()
