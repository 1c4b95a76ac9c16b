"""The relay: HTTP on a loopback port at one end, frames on its standard streams at the other.

This file is passed to `python3 -c` in the base image, so it needs only Python 3.9's own library.
A method decides all that comes in over HTTP, so all of that is bounded.
"""

from __future__ import annotations

import asyncio
import hmac
import json
import os
import re
import socket
import struct
import sys
from http import HTTPStatus

# Kind, two numbers, and the lengths of the label and the body that follow.
HEADER = struct.Struct(">BQQII")
READY = 1  # Out: the port.
CALL = 2  # Out: the call's number and turn, "METHOD path", the body.
ANSWER = 3  # In: the call's number, the status, the content type, the body.
TURN = 4  # In, and echoed: the item is over. A call carries the turn in which it began.

MAX_CONNECTIONS = 512
MAX_CALLS = 32  # Further calls wait, with their bodies unread.
MAX_HEAD_BYTES = 32 * 1024
MAX_HEADERS = 100
MAX_BODY_BYTES = 8 * 2**20
MAX_FORWARDED_BYTES = 2 * MAX_BODY_BYTES  # Of the requests that the worker holds at one time.
SOCKET_BUFFER_BYTES = 128 * 1024  # The kernel's buffers count towards the relay's memory.
# More passes of the event loop than it takes to accept a connection and read a request from it.
CATCH_UP_PASSES = 12
LINGER_SECONDS = 2

REQUEST_LINE = re.compile(r"([A-Z]{1,10}) ([!-~]+) HTTP/1\.([01])")
CHUNK_LINE = re.compile(rb"([0-9a-fA-F]{1,15})[ \t]*(;.*)?\r\n")
PHRASES = {status.value: status.phrase for status in HTTPStatus}


def frame(kind: int, number: int = 0, tag: int = 0, label: str = "", body: bytes = b"") -> bytes:
    return HEADER.pack(kind, number, tag, len(label), len(body)) + label.encode("ascii") + body


class Rejected(Exception):
    """A request that goes no further, and that ends its connection."""

    def __init__(self, message: str, code: str = "invalid_http", status: int = 400) -> None:
        error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
        self.status = status
        self.body = json.dumps({"error": error}).encode()


class Head:
    def __init__(self, raw: bytes) -> None:
        first, *lines = raw.decode("latin-1").strip("\r\n").split("\r\n")
        found = REQUEST_LINE.fullmatch(first)
        if not found:
            raise Rejected("The gateway speaks HTTP/1.1, without TLS.")
        if len(lines) > MAX_HEADERS:
            raise Rejected(f"A request may have {MAX_HEADERS} headers.")
        self.method, self.path = found[1], found[2]
        pairs = (line.partition(":") for line in lines)
        self.fields = {name.strip().lower(): value.strip() for name, _, value in pairs}
        self.keep_alive = found[3] == "1" and "close" not in self.option("connection")

    def option(self, name: str) -> str:
        return self.fields.get(name, "").lower()

    def carries(self, key: str) -> bool:
        bearer = self.fields.get("authorization", "").rpartition(" ")[2]
        offers = (bearer, self.fields.get("api-key", ""))
        return any(hmac.compare_digest(offer.encode(), key.encode()) for offer in offers)


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer
        # asyncio does this only for sockets that name their protocol.
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        writer.transport.set_write_buffer_limits(0)  # So that `drain` waits for the last byte.

    async def read_body(self, head: Head) -> bytes:
        coding, length = head.option("transfer-encoding"), head.fields.get("content-length", "0")
        if coding not in ("", "chunked") or not re.fullmatch("[0-9]{1,15}", length):
            raise Rejected("Send the body with a Content-Length, or chunked.")
        _check_size(int(length))
        if head.option("expect") == "100-continue":
            self.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        return await (self._read_chunks() if coding else self.reader.readexactly(int(length)))

    async def respond(self, status: int, content_type: str, body: bytes, keep: bool) -> None:
        head = (
            f"HTTP/1.1 {status} {PHRASES.get(status, 'Error')}\r\n"
            f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n"
            f"Connection: {'keep-alive' if keep else 'close'}\r\n\r\n"
        )
        self.writer.write(head.encode() + body)
        await self.writer.drain()

    async def reject(self, rejected: Rejected) -> None:
        await self.respond(rejected.status, "application/json", rejected.body, False)
        self.writer.write_eof()
        # Closing on unread input would reset the connection before the client has read why.
        while await asyncio.wait_for(self.reader.read(1 << 16), LINGER_SECONDS):
            pass

    async def _read_chunks(self) -> bytes:
        body = bytearray()
        while True:
            found = CHUNK_LINE.fullmatch(await self._read_line())
            if not found:
                raise Rejected("A chunk of the body does not start with its size.")
            size = int(found[1], 16)
            if not size:
                break
            _check_size(len(body) + size)
            body += await self.reader.readexactly(size)
            if await self._read_line() != b"\r\n":
                raise Rejected("A chunk of the body is longer than it says.")
        while await self._read_line() != b"\r\n":  # Trailers.
            pass
        return bytes(body)

    async def _read_line(self) -> bytes:
        await asyncio.sleep(0)  # Reading what is buffered never yields to other connections.
        return await self.reader.readuntil(b"\r\n")


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        message = f"The request is over {MAX_BODY_BYTES >> 20} MB. Send less at a time."
        raise Rejected(message, "request_too_large", 413)


class Server:
    def __init__(self, key: str) -> None:
        self._key = key
        self._connections: set[Connection] = set()
        self._slots = asyncio.Semaphore(MAX_CALLS)
        self._room = asyncio.Condition()
        self._forwarded_bytes = 0
        self._waiting: dict[int, asyncio.Future[tuple[int, str, bytes]]] = {}
        self._calls = 0
        self._turn = 0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._connections) >= MAX_CONNECTIONS:
            writer.transport.abort()
            return
        connection = Connection(reader, writer)
        self._connections.add(connection)
        try:
            try:
                while await self._exchange(connection):
                    await asyncio.sleep(0)
            except Rejected as rejected:
                await connection.reject(rejected)
            except asyncio.LimitOverrunError:
                await connection.reject(Rejected(f"Headers may take {MAX_HEAD_BYTES >> 10} KB."))
        except (OSError, EOFError, asyncio.TimeoutError):  # noqa: UP041 (no alias before 3.11)
            pass
        finally:
            self._connections.discard(connection)
            writer.close()

    async def follow(self, worker: asyncio.StreamReader) -> None:
        while True:
            kind, number, status, *sizes = HEADER.unpack(await worker.readexactly(HEADER.size))
            label, body = [await worker.readexactly(size) for size in sizes]
            if kind == ANSWER:
                self._waiting.pop(number).set_result((status, label.decode(), body))
            else:
                await self._end_turn()

    async def _end_turn(self) -> None:
        # What the method sent before its reply is with the kernel by now, and is this item's.
        for _ in range(CATCH_UP_PASSES):
            await asyncio.sleep(0)
        self._turn += 1
        for connection in self._connections:
            # Unread answers would otherwise pile up from item to item.
            if connection.writer.transport.get_write_buffer_size():
                connection.writer.transport.abort()
        _tell(frame(TURN))

    async def _exchange(self, connection: Connection) -> bool:
        first = await connection.reader.readexactly(1)
        turn = self._turn
        head = Head(first + await connection.reader.readuntil(b"\r\n\r\n"))
        if self._key and not head.carries(self._key):
            raise Rejected("Send the key that is in OPENAI_API_KEY.", "invalid_api_key", 401)
        async with self._slots:
            answer = await self._forward(turn, head, await connection.read_body(head))
            keep = head.keep_alive and head.method != "HEAD"  # Its client reads no body.
            await connection.respond(*answer, keep)
        return keep

    async def _forward(self, turn: int, head: Head, body: bytes) -> tuple[int, str, bytes]:
        size = len(body)
        async with self._room:
            await self._room.wait_for(lambda: self._forwarded_bytes + size <= MAX_FORWARDED_BYTES)
            self._forwarded_bytes += size
        self._calls += 1
        future = self._waiting[self._calls] = asyncio.get_running_loop().create_future()
        _tell(frame(CALL, self._calls, turn, f"{head.method} {head.path}", body))
        answer: tuple[int, str, bytes] = await future
        async with self._room:
            self._forwarded_bytes -= size
            self._room.notify_all()
        return answer


def _tell(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


async def main(port: int, key: str) -> None:
    loop = asyncio.get_running_loop()
    worker = asyncio.StreamReader(limit=1 << 20)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(worker), sys.stdin)
    listener = socket.socket()
    for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
        listener.setsockopt(socket.SOL_SOCKET, option, SOCKET_BUFFER_BYTES)
    listener.bind(("127.0.0.1", port))
    server = Server(key)
    await asyncio.start_server(server.serve, sock=listener, limit=MAX_HEAD_BYTES, backlog=256)
    _tell(frame(READY, listener.getsockname()[1]))
    try:
        await server.follow(worker)
    except EOFError:
        os._exit(0)  # The worker is gone, and no connection is worth waiting for.


if __name__ == "__main__":
    asyncio.run(main(int(os.environ["RELAY_PORT"]), os.environ["RELAY_KEY"]))
