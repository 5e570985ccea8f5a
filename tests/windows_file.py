"""Lays out a DLL as nvcc's are described, since no real one can be built on Linux."""

import struct

BASE = 0x180000000


def make_dll(fatbin, imports=()):
    wrapper = struct.pack("<IIQQ", 0x466243B1, 1, BASE + 0x3000, 0)
    names = b"".join(name.encode().ljust(64, b"\0") for name in imports)
    rows = b"".join(struct.pack("<12xI4x", 0x1100 + 64 * i) for i in range(len(imports)))
    sections = [(b".rdata", rows.ljust(256, b"\0") + names), (b".nvFatBi", wrapper)]
    sections.append((b".nv_fatb", fatbin))

    optional = struct.pack("<H22xQ88xI", 0x20B, BASE, 0x1000).ljust(240, b"\0")
    header = struct.pack("<2s58xI4sHH12xH2x", b"MZ", 64, b"PE", 0x8664, 3, len(optional)) + optional
    body = b""
    for number, (name, content) in enumerate(sections, 1):
        size = len(content)
        header += struct.pack("<8s4I16x", name, size, number * 0x1000, size, 1024 + len(body))
        body += content
    return header.ljust(1024, b"\0") + body
