"""Turns what the host has captured of RADV's draws into the shaders of a script.

Usage: radv.py TARGET WAVE FOLDER...
For each hardware stage of draw N it writes N.STAGE.code, the body of a MACHINE-CODE shader. For each of the one or two
shaders in that it writes N.STAGE.nir, the NIR that ACO got, and N.STAGE.runnable, which has constants for RADV's own arguments.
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

# The first register of a hardware stage's user data, and the SGPR in which it arrives. The last is gfx900's geometry stage.
USER_DATA = {"task": (0xB900, 0), "frag": (0xB030, 0), "vert": (0xB130, 0), "hull": (0xB430, 8), "ngg": (0xB230, 8), "gfx900": (0xB330, 8)}
# Where the chips have the address of a stage's code.
CODE_LOW = {"task": [0xB830], "frag": [0xB020], "vert": [0xB120], "hull": [0xB410, 0xB520, 0xB424], "ngg": [0xB320, 0xB224], "gfx900": [0xB210]}
NIR_STAGES = {"VERTEX": "vert", "TESS_CTRL": "tesc", "TESS_EVAL": "tese"}
SUPPLIED = re.compile(r"set\d+|push\w+|sets_address|vertex_buffers|base_vertex|start_instance|draw_id|view_index")
OWN = re.compile(r"(?:ngg_state|offchip_layout)=s(\d+)")
# Bits 47:40 of the address of every program.
CODE_HIGH = 0x80
# The size of scratch memory, and the two halves of its address.
SCRATCH, TASK_SCRATCH = (0x286E8, 0x286EC, 0x286F0), (0xB860, 0xB840, 0xB844)
HULL_RSRC2, HULL_CONFIG = 0xB42C, 0x28B58
GEOMETRY_RSRC2, GS_MODE, ONCHIP_CNTL, GE_CNTL = 0xB22C, 0x28A40, 0x28A44, 0x3096C
ATTRIBUTE_RING = (0x31118, 0x3111C)
# The arguments of task and mesh shaders. The command processor may be the one that writes them.
OF_MESHES = re.compile(r"(grid|task_rings|task_ring_entry)=s\[?(\d+):?(\d*)")


class Draw:
    def __init__(self, writes: Path) -> None:
        rows = [[int(word, 16) for word in line.split()] for line in writes.read_text().splitlines()]
        self.values = {row[0]: row[1] for row in rows if row[0] not in ATTRIBUTE_RING}
        self.pointed_to = {row[0]: struct.pack(f"<{len(row) - 2}I", *row[2:]) for row in rows if row[2:]}
        self.unclaimed = set(self.values)

    def claim(self, address: int, name: str, kept: int = 0) -> str:
        """The write of a register whose value is replaced, but for the bits that are kept."""
        self.unclaimed.discard(address)
        return f"{address:x}={self.values.get(address, 0) & kept:x}|{name}"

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
        places = [(name, at) for name, at in places if SUPPLIED.fullmatch(name)]
        for name, low, high in OF_MESHES.findall(args):
            dwords = enumerate(range(int(low), int(high or low) + 1))
            places += [(f"{name}.{dword}".removesuffix(".0"), at) for dword, at in dwords]
        return [self.claim(first + 4 * (int(at) - first_sgpr), name) for name, at in places]

    def with_own_values(self, stage: str, args: str, nir: str) -> str:
        """The NIR with RADV's value in place of each argument that no other driver could give."""
        first, first_sgpr = USER_DATA[stage]
        for index, argument in enumerate(args.split()):
            if own := OWN.fullmatch(argument):
                # RADV does not write one that is not read.
                value = self.values.get(first + 4 * (int(own[1]) - first_sgpr), 0)
                nir = re.sub(rf"@load_scalar_arg_amd \(base={index}\b.*", f"load_const ({value:#010x})", nir)
                nir = nir.replace(argument, f"unused=s{own[1]}")
        return nir

    def rings(self, stage: str) -> list[str]:
        """Every stage gets the table that the fragment stage has in its first user data, if a shader needs one."""
        if stage == "task":
            return [self.claim(USER_DATA[stage][0], "scratch"), self.claim(USER_DATA[stage][0] + 4, "scratch.1")]
        if (table := self.values.get(USER_DATA["frag"][0])) is None:
            return []
        block = USER_DATA["ngg" if stage == "gfx900" else stage][0] >> 8
        (low,) = (at for at, value in self.values.items() if value == table and at >> 8 == block)
        return [self.claim(low, "rings"), self.claim(low + 4, "rings.1")]

    def group(self, stage: str, target: str, nir: str) -> str:
        """The lines of a launch header that say what RADV's NIR does not: the size of a merged stage's group."""
        number = int(target[3:])
        if stage == "tesc":
            lds = self.values[HULL_RSRC2] >> (16 if number == 900 else 18) & 0x1FF
            return f"group_patches: {self.values[HULL_CONFIG] & 0xFF}\nshared_size: {512 * lds}\n"
        if stage != "geom":
            return ""
        if number >= 1100:
            vertices, primitives = self.values[GE_CNTL] >> 9 & 0x1FF, self.values[GE_CNTL] & 0x1FF
        else:
            vertices, primitives = self.values[ONCHIP_CNTL] & 0x7FF, self.values[ONCHIP_CNTL] >> 11 & 0x7FF
            # These test the limit only after they have added a whole primitive.
            if number <= 1010 or self.values.get(GS_MODE):
                vertices += int(re.findall(r"^vertices_in: (\d+)", nir, re.MULTILINE)[0]) - 1
        lds = self.values[GEOMETRY_RSRC2] >> 19 & 0xFF
        return f"group_vertices: {vertices}\ngroup_primitives: {primitives}\nshared_size: {512 * lds}\n"

    def rest(self, target: str) -> list[str]:
        writes = []
        for size, low, high in (SCRATCH, TASK_SCRATCH):
            if self.values.get(size):
                writes.append(self.claim(size, "scratch_waves", kept=~0xFFF))
                if int(target[3:]) >= 1100:
                    writes += [self.claim(low, "scratch_low"), self.claim(high, "scratch_high")]
        return writes + [f"{address:x}={self.values[address]:x}" for address in sorted(self.unclaimed)]


def lines(label: str, words: list[str]) -> str:
    return "".join(f"{label}{' '.join(words[at : at + 8])}\n" for at in range(0, len(words), 8))


def hexadecimal(data: bytes) -> list[str]:
    return [f"{word:08x}" for (word,) in struct.iter_unpack("<I", data)]


def constants_of(shaders: list[str], code: bytes) -> list[bytes]:
    """The constant data of each shader. That of merged shaders lies at the end of their code, in their order."""
    tables: list[bytes] = []
    end = len(code)
    for shader in reversed(shaders):
        declared = re.search(r"^constants: (\d+)$", shader, re.MULTILINE)
        size = (int(declared[1]) + 3) // 4 * 4 if declared else 0
        tables.insert(0, code[end - size : end])
        end -= size
    return tables


def hardware_stage_of(stage: str, entry: bytes, target: str) -> str:
    if stage == "geom" or entry[graphics_args.IS_NGG]:
        return "gfx900" if target == "gfx900" else "ngg"
    return {"frag": "frag", "tesc": "hull", "task": "task"}.get(stage, "vert")


def convert(target: str, wave: str, writes: Path) -> None:
    draw = Draw(writes)
    entries = (entry for entry in aco._cache_entries(writes.with_suffix(".cache").read_bytes()) if len(entry) > aco.CODE)
    by_stage = {graphics_args.stage_of(entry): entry for entry in entries}
    header = f"target: {target}\nwave_size: {wave}\n"
    # The last stage takes the registers that belong to none.
    for number, (stage, entry) in enumerate(by_stage.items(), 1):
        nir = writes.with_suffix(f".{stage}.bare").read_text().strip()
        args = graphics_args.describe(entry, target, nir, writes.with_suffix(f".{stage}.aco").read_text())
        code = entry[aco.CODE :][: struct.unpack_from("<I", entry, aco.CODE_SIZE)[0]]
        hardware_stage = hardware_stage_of(stage, entry, target)
        registers = draw.program(hardware_stage, code) + draw.rings(hardware_stage) + draw.user_data(hardware_stage, args)
        if stage == "task":
            # RADV has cleared these, and writes them only for a shader that needs scratch memory.
            registers += [f"{address:x}=0" for address in TASK_SCRATCH if not draw.values.get(TASK_SCRATCH[0])]
        if number == len(by_stage):
            registers += draw.rest(target)
        text = f"{header}# args: {args}\n{lines('registers: ', registers)}code:\n{lines('', hexadecimal(code))}"
        writes.with_suffix(f".{stage}.code").write_text(text)

        shaders = re.split(r"\n+(?=shader: )", nir)
        for shader, constants in zip(shaders, constants_of(shaders, code)):
            launch = f"{header}args: {args}\n"
            if constants:
                launch += f"constant_data: {' '.join(hexadecimal(constants))}\n"
            own = stage if shader is shaders[-1] else NIR_STAGES[shader.split()[1].removeprefix("MESA_SHADER_")]
            launch += draw.group(stage, target, shader) if own == stage else ""
            headed = shader.replace("\n", f"\n{launch}", 1) + "\n"
            writes.with_suffix(f".{own}.nir").write_text(headed)
            writes.with_suffix(f".{own}.runnable").write_text(draw.with_own_values(hardware_stage, args, headed))


def main(target: str, wave: str, *folders: str) -> None:
    for folder in folders:
        for writes in Path(folder).glob("*.writes"):
            convert(target, wave, writes)


if __name__ == "__main__":
    main(*sys.argv[1:])
