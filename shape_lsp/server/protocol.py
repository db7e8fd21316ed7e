"""Does what pygls leaves to the server."""

from __future__ import annotations

import json
import logging
from enum import Enum, EnumType
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

_OWN_METHODS = (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE)
_DEALT_WITH = object()


class Protocol(LanguageServerProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # pygls splits lines at form feeds and U+2028, and so misplaces edits. We keep the texts ourselves.
        for method in _OWN_METHODS:
            del self.fm.builtin_features[method]
        # A client may know a later version of the protocol, whose enumerations have more values.
        for each in vars(types).values():
            if isinstance(each, EnumType):
                self._converter.register_structure_hook(each, _member_or_value)

    def structure_message(self, data: dict[str, Any]) -> Any:
        """Answers the requests that pygls would leave waiting, and drops the notifications that come at a bad time.

        It is called for every object in a message, from the innermost.
        """
        if data.get("jsonrpc") != self.VERSION:
            return data
        method, is_initialized = data.get("method"), self._workspace is not None
        if method and method != types.EXIT:
            if self._shutdown:
                return self._refuse(data, types.ErrorCodes.InvalidRequest, "The server is shutting down.")
            if not is_initialized and method != types.INITIALIZE:
                return self._refuse(data, types.ErrorCodes.ServerNotInitialized, "Send `initialize` first.")
            if is_initialized and method == types.INITIALIZE:
                return self._refuse(data, types.ErrorCodes.InvalidRequest, "Send `initialize` only once.")
        if method:
            data.setdefault("params", None)  # JSON-RPC lets them be left out, but pygls does not.
        try:
            return super().structure_message(data)  # type: ignore[no-untyped-call,unused-ignore]
        except JsonRpcException:
            return self._refuse(data, types.ErrorCodes.InvalidParams, "The parameters are not valid.")

    def handle_message(self, message: Any) -> None:
        if hasattr(message, "jsonrpc"):
            super().handle_message(message)
        elif message is not _DEALT_WITH:
            id_ = message.get("id") if isinstance(message, dict) else None
            self.send_error(id_, types.ErrorCodes.InvalidRequest, "This is not a JSON-RPC 2.0 message.")

    def notify(self, method: str, params: Any | None = None) -> None:
        if not self._shutdown:
            super().notify(method, params)

    def notify_as_json(self, method: str, params: str) -> None:
        """For parameters that are written out already. Converting objects takes pygls a tenth of a millisecond each."""
        if not self._shutdown:
            self._write(f'{{"jsonrpc": "2.0", "method": "{method}", "params": {params}}}')

    def send_error(self, id_: object, code: int, message: str) -> None:
        """The id is None if the request's own cannot be told."""
        self._write(json.dumps({"jsonrpc": self.VERSION, "id": id_, "error": {"code": code, "message": message}}))

    def _write(self, text: str) -> None:
        body = text.encode()
        if self.writer:
            self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def _refuse(self, message: dict[str, Any], code: int, reason: str) -> object:
        if "id" in message and "method" in message:
            self.send_error(message["id"], code, reason)
        return _DEALT_WITH


def _member_or_value(value: object, enumeration: type[Enum]) -> object:
    try:
        return enumeration(value)
    except ValueError:
        return value


def is_refusal(record: logging.LogRecord) -> bool:
    error = record.exc_info and record.exc_info[1]
    return isinstance(error, JsonRpcException) and error.code == types.LSPErrorCodes.RequestFailed
