"""The options that choose a project."""

from __future__ import annotations

from argparse import ArgumentParser


def add_project_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--root", metavar="DIR", help="the checkout, site-packages or folder with the related files")
    parser.add_argument("--torch-version", metavar="RELEASE", help="use the built-in tables of 2.13, legacy, ...")
