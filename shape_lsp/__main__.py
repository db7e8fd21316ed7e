from shape_lsp.cli.main import run

run()
