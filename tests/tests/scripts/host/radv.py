"""Turns what the host has captured of RADV's draws into the shaders of a script.

Usage: radv.py TARGET WAVE FOLDER...
For each stage of draw N it writes N.STAGE.code, the body of a MACHINE-CODE shader, and N.STAGE.nir, the NIR that ACO got.
Every register keeps RADV's value, but for the addresses and the numbers that are the simulated driver's to give.
SHC_SHARED names the folder whose tools read RADV's pipeline cache.
"""

import importlib
import os
import re
import struct
import sys
from pathlib import Path

sys.path.insert(0, str(Path(os.environ["SHC_SHARED"]) / "tools"))
aco = importlib.import_module("peerlib.aco")
graphics_args = importlib.import_module("peerlib.graphics_args")

# The first register of a stage's user data, and the SGPR in which it arrives.
USER_DATA = {"frag": (0xB030, 0), "vert": (0xB130, 0), "ngg": (0xB230, 8)}
# Where the chips have the address of a stage's code.
CODE_LOW = {"frag": [0xB020], "vert": [0xB120], "ngg": [0xB320, 0xB224]}
SUPPLIED = re.compile(r"set\d+|push\w+|sets_address|vertex_buffers|base_vertex|start_instance|draw_id|view_index")
# Bits 47:40 of the address of every program.
CODE_HIGH = 0x80
SCRATCH_SIZE, SCRATCH_LOW, SCRATCH_HIGH = 0x286E8, 0x286EC, 0x286F0
ATTRIBUTE_RING = (0x31118, 0x3111C)


class Draw:
    def __init__(self, writes: Path) -> None:
        rows = [[int(word, 16) for word in line.split()] for line in writes.read_text().splitlines()]
        self.values = {row[0]: row[1] for row in rows if row[0] not in ATTRIBUTE_RING}
        self.pointed_to = {row[0]: struct.pack(f"<{len(row) - 2}I", *row[2:]) for row in rows if row[2:]}
        self.unclaimed = set(self.values)

    def claim(self, address: int, name: str, kept: int = 0) -> str:
        """The write of a register whose value is replaced, but for the bits that are kept."""
        self.unclaimed.remove(address)
        return f"{address:x}={self.values[address] & kept:x}|{name}"

    def program(self, stage: str, code: bytes) -> list[str]:
        """One register points to the code, and the nearest that has the upper bits goes with it."""
        pointers = ((at, self.pointed_to[at]) for at in CODE_LOW[stage] if at in self.pointed_to)
        (low,) = (at for at, words in pointers if code.startswith(words[: len(code)]))
        highs = [at for at, value in self.values.items() if value == CODE_HIGH and at >> 8 == low >> 8]
        high = min(highs, key=lambda at: abs(at - low))
        return [self.claim(low, "code_low"), self.claim(high, "code_high")]

    def user_data(self, stage: str, args: str) -> list[str]:
        first, first_sgpr = USER_DATA[stage]
        places = re.findall(r"(\w+)=s(\d+)", args)
        return [self.claim(first + 4 * (int(at) - first_sgpr), name) for name, at in places if SUPPLIED.fullmatch(name)]

    def rings(self, stage: str) -> list[str]:
        """Every stage gets the table that the fragment stage has in its first user data, if a shader needs one."""
        if (table := self.values.get(USER_DATA["frag"][0])) is None:
            return []
        block = USER_DATA[stage][0] >> 8
        (low,) = (at for at, value in self.values.items() if value == table and at >> 8 == block)
        return [self.claim(low, "rings"), self.claim(low + 4, "rings.1")]

    def rest(self, target: str) -> list[str]:
        writes = []
        if self.values.get(SCRATCH_SIZE):
            writes.append(self.claim(SCRATCH_SIZE, "scratch_waves", kept=~0xFFF))
            if int(target[3:]) >= 1100:
                writes += [self.claim(SCRATCH_LOW, "scratch_low"), self.claim(SCRATCH_HIGH, "scratch_high")]
        return writes + [f"{address:x}={self.values[address]:x}" for address in sorted(self.unclaimed)]


def lines(label: str, words: list[str]) -> str:
    return "".join(f"{label}{' '.join(words[at : at + 8])}\n" for at in range(0, len(words), 8))


def hexadecimal(data: bytes) -> list[str]:
    return [f"{word:08x}" for (word,) in struct.iter_unpack("<I", data)]


def convert(target: str, wave: str, writes: Path) -> None:
    draw = Draw(writes)
    entries = (entry for entry in aco._cache_entries(writes.with_suffix(".cache").read_bytes()) if len(entry) > aco.CODE)
    by_stage = {graphics_args.stage_of(entry): entry for entry in entries}
    header = f"target: {target}\nwave_size: {wave}\n"
    # The vertex shader comes last, and takes the registers that belong to neither.
    for stage, entry in sorted(by_stage.items()):
        nir = writes.with_suffix(f".{stage}.bare").read_text().strip()
        args = graphics_args.describe(entry, target, nir, writes.with_suffix(f".{stage}.aco").read_text())
        code = entry[aco.CODE :][: struct.unpack_from("<I", entry, aco.CODE_SIZE)[0]]
        hardware_stage = "ngg" if entry[graphics_args.IS_NGG] else stage
        registers = draw.program(hardware_stage, code) + draw.rings(hardware_stage) + draw.user_data(hardware_stage, args)
        if stage == "vert":
            registers += draw.rest(target)
        text = f"{header}# args: {args}\n{lines('registers: ', registers)}code:\n{lines('', hexadecimal(code))}"
        writes.with_suffix(f".{stage}.code").write_text(text)

        launch = f"{header}args: {args}\n"
        constants = re.search(r"^constants: (\d+)$", nir, re.MULTILINE)
        if constants and (size := (int(constants[1]) + 3) // 4 * 4):
            launch += f"constant_data: {' '.join(hexadecimal(code[-size:]))}\n"
        writes.with_suffix(f".{stage}.nir").write_text(nir.replace("\n", f"\n{launch}", 1) + "\n")


def main(target: str, wave: str, *folders: str) -> None:
    for folder in folders:
        for writes in Path(folder).glob("*.writes"):
            convert(target, wave, writes)


if __name__ == "__main__":
    main(*sys.argv[1:])
