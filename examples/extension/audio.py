"""The Python half of the extension. Each mistake is planted, and marked with "Mistake"."""

import torch
from torch import Tensor

library = torch.library.Library("audio", "FRAGMENT")
library.define("peak(Tensor signal, *, bool keepdim=False) -> Tensor")


@torch.library.impl(library, "peak", "CPU")
def peak_cpu(signal, *, keepdim=False):
    return signal.abs().amax(-1, keepdim)


# >>> peak_fake([2, 100], keepdim=True)
@torch.library.register_fake("audio::peak")
def peak_fake(signal, *, keepdim=False):
    return signal.new_empty([*signal.shape[:-1], 1] if keepdim else signal.shape[:-1])


# Mistake: the dispatcher leaves out an argument that has its default, so `decay` needs that default here too.
@torch.library.register_fake("audio::echo")
def echo_fake(signal, delay, decay):
    return torch.empty_like(signal)


@torch.library.register_fake("audio::downsample")
def downsample_fake(signal, factor=2):
    torch._check(factor > 0)
    return signal.new_empty(*signal.shape[:-1], (signal.shape[-1] + factor - 1) // factor)


@torch.library.custom_op("audio::amplify_", mutates_args=("signal",))
def amplify_(signal: Tensor, gain: float = 2.0) -> None:
    signal.mul_(gain)


# Mistake: without a comma this is a string, and no tuple.
@torch.library.custom_op("audio::mute_", mutates_args=("signal"))
def mute_(signal: Tensor) -> None:
    signal.zero_()


def hall(signal: Tensor) -> Tensor:
    wet = torch.ops.audio.echo(signal, 4000, decay=0.3)
    torch.ops.audio.amplify_(wet, 0.8)
    # Mistake: the schema calls this argument `length`.
    torch.ops.audio.fade_(wet, lenght=200)
    return wet
