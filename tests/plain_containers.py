"""Fat binaries for the fake driver, which reads only entries that are not packed."""

import struct

PTX, CUBIN = 1, 2


def container(*entries):
    """A fat binary of plain entries, each (kind, architecture, payload)."""
    body = b""
    for kind, arch, payload in entries:
        payload += b"\0" * (8 - len(payload) % 8)
        version = 8 << 16 if kind == 1 else 0
        fields = struct.pack(
            "<HHIQIIIIIIQ", kind, 0x101, 64, len(payload), 0, 0, version, arch, 0, 0, 0x41
        )
        body += fields.ljust(64, b"\0") + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def fake_ptx(compile_ms=300, name="kernel"):
    text = f".version 8.0\n.target sm_75\n// compile_ms={compile_ms}\n"
    return f"{text}.visible .entry {name}() {{ ret; }}\n".encode()


def fake_cubin(arch):
    identity = b"\x7fELF\x02\x01\x01\x41\x08".ljust(16, b"\0")
    return (identity + struct.pack("<HHIQQQI", 2, 190, 1, 0, 0, 0, arch << 8)).ljust(64, b"\0")


def built_for(*archs, compile_ms=300, name="kernel"):
    """Machine code for these, and PTX for all others."""
    cubins = [(CUBIN, arch, fake_cubin(arch)) for arch in archs]
    return container(*cubins, (PTX, 75, fake_ptx(compile_ms, name)))
