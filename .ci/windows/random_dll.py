"""Writes the bcryptprimitives.dll that Wine 8 lacks. Libraries in Rust get their random numbers from it.

The file has no code. Its one export forwards to a function of Wine's that takes the same arguments. The field names
are those of Microsoft's "PE Format".
"""

import struct
import sys
from pathlib import Path

NAME, EXPORT, TARGET = "bcryptprimitives.dll", "ProcessPrng", "advapi32.SystemFunction036"
BLOCK = 512  # of the file: the headers take one, and the only section another
PAGE = 4096  # of memory: the section is loaded at the second


def record(size, **fields):
    """Each field is its offset, its format for `struct`, and its value. All others are zero."""
    data = bytearray(size)
    for offset, form, value in fields.values():
        struct.pack_into(f"<{form}", data, offset, value)
    return bytes(data)


def export_section():
    """An address inside this section marks an export as forwarded."""
    addresses, names, ordinals, name, export, target = 40, 44, 48, 64, 128, 192
    return record(
        BLOCK,
        name_rva=(12, "I", PAGE + name),
        ordinal_base=(16, "I", 1),
        address_table_entries=(20, "I", 1),
        number_of_name_pointers=(24, "I", 1),
        export_address_table_rva=(28, "I", PAGE + addresses),
        name_pointer_rva=(32, "I", PAGE + names),
        ordinal_table_rva=(36, "I", PAGE + ordinals),
        the_address=(addresses, "I", PAGE + target),
        the_name_pointer=(names, "I", PAGE + export),
        name=(name, "64s", NAME.encode()),
        export=(export, "64s", EXPORT.encode()),
        target=(target, "64s", TARGET.encode()),
    )


def headers():
    dos = record(64, magic=(0, "2s", b"MZ"), signature_offset=(60, "I", 64))
    optional = record(
        240,
        magic_for_64_bits=(0, "H", 0x20B),
        image_base=(24, "Q", 0x180000000),
        section_alignment=(32, "I", PAGE),
        file_alignment=(36, "I", BLOCK),
        major_subsystem_version=(48, "H", 6),
        size_of_image=(56, "I", 2 * PAGE),
        size_of_headers=(60, "I", BLOCK),
        console_subsystem=(68, "H", 3),
        number_of_rva_and_sizes=(108, "I", 16),
        export_table_rva=(112, "I", PAGE),
        export_table_size=(116, "I", BLOCK),
    )
    coff = record(
        20,
        machine_x64=(0, "H", 0x8664),
        number_of_sections=(2, "H", 1),
        size_of_optional_header=(16, "H", len(optional)),
        is_executable_dll=(18, "H", 0x2022),
    )
    section = record(
        40,
        name=(0, "8s", b".edata"),
        virtual_size=(8, "I", BLOCK),
        virtual_address=(12, "I", PAGE),
        size_of_raw_data=(16, "I", BLOCK),
        pointer_to_raw_data=(20, "I", BLOCK),
        is_readable_data=(36, "I", 0x40000040),
    )
    return (dos + b"PE\0\0" + coff + optional + section).ljust(BLOCK, b"\0")


Path(sys.argv[1]).write_bytes(headers() + export_section())
