"""Real ELF files, compiled for the tests."""

import struct
import subprocess


def compile_library(path, source="", *flags, soname=None, needs=(), runpath=None, rpath=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["g++", "-shared", "-fPIC", "-xc++", "-", "-xnone", "-o", path, f"-Wl,-soname,{soname or path.name}"]
    command += [f"-Wl,--enable-new-dtags,-rpath,{runpath}"] if runpath else []
    command += [f"-Wl,--disable-new-dtags,-rpath,{rpath}"] if rpath else []
    subprocess.run([*command, "-Wl,--no-as-needed", *needs, *flags], input=source.encode(), check=True)
    return path


def with_section(path, name, content, **options):
    blob = path.with_suffix(".bin")
    blob.parent.mkdir(parents=True, exist_ok=True)
    blob.write_bytes(content)
    return compile_library(path, f'asm(".section {name},\\"a\\"\\n.incbin \\"{blob}\\"\\n.text");', **options)


def fatbin(sass=(), ptx=()):
    """One container, laid out as nvcc does it."""
    entries = b""
    for kind, arch in [(2, arch) for arch in sass] + [(1, arch) for arch in ptx]:
        entries += struct.pack("<HHIQ12xI8xQ16x", kind, 0x101, 64, 8, arch, 0) + bytes(8)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def hip_bundle(*targets):
    ids = [b"host-x86_64-unknown-linux-", *(f"hipv4-amdgcn-amd-amdhsa--{target}".encode() for target in targets)]
    entries = b"".join(struct.pack("<QQQ", 1024, 8, len(name)) + name for name in ids)
    return (b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids)) + entries).ljust(1032, b"\1").ljust(4096, b"\0")


def packed(bundle):
    """As a version 3 CCOB, in a zstd frame of one raw block."""
    frame = (
        b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(bundle)) + struct.pack("<I", len(bundle) << 3 | 1)[:3] + bundle
    )
    return b"CCOB" + struct.pack("<HHQQQ", 3, 1, 32 + len(frame), len(bundle), 0) + frame
