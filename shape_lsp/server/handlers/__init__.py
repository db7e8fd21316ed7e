"""The protocol's methods, by subject. Each only converts and forwards."""

from shape_lsp.server.handlers import actions, commands, lifecycle, reading, structure, writing
from shape_lsp.server.session import Session


def create_server() -> Session:
    session = Session()
    for subject in (lifecycle, reading, structure, writing, actions, commands):
        subject.register(session)
    return session
