"""PNG and .npy files, written and read by their specifications, so that Kiln's codecs are not judged by themselves."""
import ast
import struct
import zlib
from collections.abc import Sequence

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
STRUCT_CODES = {"b1": "?", "u1": "B", "u2": "H", "u4": "I", "u8": "Q", "i1": "b", "i2": "h", "i4": "i", "i8": "q",
                "f2": "e", "f4": "f", "f8": "d"}


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(rows: Sequence[Sequence[int]], colour: int = RGBA, bits: int = 8, extra: bytes = b"",
        size: tuple[int, int] | None = None) -> bytes:
    """Each row is a flat list of samples."""
    def pack(row: Sequence[int]) -> bytes:
        text = "".join(f"{sample:0{bits}b}" for sample in row)
        return bytes(int(text[at:at + 8].ljust(8, "0"), 2) for at in range(0, len(text), 8))
    header = struct.pack(">IIBBBBB", *(size or (len(rows[0]) // CHANNELS[colour], len(rows))), bits, colour, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + pack(row) for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + extra + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def predict(method: int, left: int, up: int, corner: int) -> int:
    nearest = min((left, up, corner), key=lambda value: abs(left + up - corner - value)) if method == 4 else 0
    return (0, left, up, (left + up) // 2, nearest)[method]


def read_png(file: bytes) -> list[list[tuple[int, ...]]]:
    """Rows of pixels."""
    width, height, bits, colour = struct.unpack(">IIBB", file[16:26])
    packed, at = b"", 8
    while at < len(file):
        length, kind = struct.unpack(">I4s", file[at:at + 8])
        packed += file[at + 8:at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    data, step = zlib.decompress(packed), CHANNELS[colour] * bits // 8
    pixel = struct.Struct(f">{CHANNELS[colour]}{'H' if bits == 16 else 'B'}")
    rows, above = [], bytearray((width + 1) * step)
    for start in range(0, height * (width * step + 1), width * step + 1):
        row = bytearray(step) + data[start + 1:start + 1 + width * step]
        for i in range(step, len(row)):
            row[i] = (row[i] + predict(data[start], row[i - step], above[i], above[i - step])) & 255
        rows.append(list(pixel.iter_unpack(row[step:])))
        above = row
    return rows


def npy(values: Sequence[float], shape: tuple[int, ...] | None = None, kind: str = "<f4",
        fortran: bool = False) -> bytes:
    header = repr({"descr": kind, "fortran_order": fortran, "shape": shape or (len(values),)}).encode() + b"\n"
    data = struct.pack(f"{'>' if kind[0] == '>' else '<'}{len(values)}{STRUCT_CODES[kind[1:]]}", *values)
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


def read_npy(file: bytes) -> tuple[str, tuple[int, ...], list[float]]:
    """The type, the shape and the values."""
    start = 10 + struct.unpack("<H", file[8:10])[0]
    header = ast.literal_eval(file[10:start].decode())
    kind = header["descr"][1:]
    return kind, header["shape"], [value for value, in struct.iter_unpack("<" + STRUCT_CODES[kind], file[start:])]
