"""Does what pygls leaves to the server."""

from __future__ import annotations

import logging
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

_OWN_METHODS = (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE)


class Protocol(LanguageServerProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # pygls splits lines at form feeds and U+2028, and so misplaces edits. We keep the texts ourselves.
        for method in _OWN_METHODS:
            del self.fm.builtin_features[method]

    def structure_message(self, data: dict[str, Any]) -> Any:
        """Answers the requests that pygls would leave waiting: those with bad parameters or at a bad time."""
        is_request = "jsonrpc" in data and "id" in data and "method" in data
        if is_request and self._shutdown:
            return self._refuse(data, types.ErrorCodes.InvalidRequest, "The server is shutting down.")
        if is_request and self._workspace is None and data["method"] != types.INITIALIZE:
            return self._refuse(data, types.ErrorCodes.ServerNotInitialized, "Send `initialize` first.")
        try:
            return super().structure_message(data)  # type: ignore[no-untyped-call,unused-ignore]
        except JsonRpcException:
            return (
                self._refuse(data, types.ErrorCodes.InvalidParams, "The parameters are not valid.")
                if is_request
                else None
            )

    def handle_message(self, message: Any) -> None:
        if message is not None:
            super().handle_message(message)

    def notify_as_json(self, method: str, params: str) -> None:
        """For parameters that are written out already. Converting objects takes pygls a tenth of a millisecond each."""
        body = f'{{"jsonrpc": "2.0", "method": "{method}", "params": {params}}}'.encode()
        if self.writer:
            self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def _refuse(self, request: dict[str, Any], code: int, message: str) -> None:
        self._send_response(request["id"], error=types.ResponseError(code, message))


def is_refusal(record: logging.LogRecord) -> bool:
    error = record.exc_info and record.exc_info[1]
    return isinstance(error, JsonRpcException) and error.code == types.LSPErrorCodes.RequestFailed
