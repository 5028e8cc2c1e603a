"""What each compiler's register values must be, going by its own statistics and, for Kiln, by its own code."""
import math
import re

from findings import Finding
from sides import Side

DEFAULT_VALUE = 0x20  # In SPI_PS_INPUT_CNTL.OFFSET: no parameter is read.
WEIGHT_PAIRS = 0x77  # The bits of SPI_PS_INPUT_ENA that bring two VGPRs.
SUBGROUP_ID = re.compile(rb"\x47\0\x04\0....\x0b\0\0\0\x28\0\0\0", re.S)  # OpDecorate BuiltIn SubgroupId.
CHIPS_WITH_XNACK = ("gfx902", "gfx909", "gfx90c")


def is_vega(found: Finding) -> bool:
    return found.job.chip.startswith("gfx90")


def is_from_rdna3(found: Finding) -> bool:
    return found.job.chip.startswith(("gfx11", "gfx12"))


def is_rdna4(found: Finding) -> bool:
    return found.job.chip.startswith("gfx12")


def vgprs_fit(found: Finding) -> bool:
    kiln, radv = found.kiln.stages[found.stage], found.radv.stages[found.stage]
    our_step, their_step = 256 // kiln[".wavefront_size"], 256 // radv["wave"]
    return bool(found.ours == (max(kiln[".vgpr_count"], 1) - 1) // our_step and
                found.theirs == (radv["VGPRs"] - 1) // their_step)


def sgprs_fit(found: Finding) -> bool:
    kiln, radv = found.kiln.stages[found.stage], found.radv.stages[found.stage]
    special = 6 if kiln[".scratch_memory_size"] else 4 if found.job.chip in CHIPS_WITH_XNACK else 2
    return bool(is_vega(found) and found.ours == (kiln[".sgpr_count"] + special - 1) // 8 and
                found.theirs == (radv["SGPRs"] - 1) // 8)


def lds_fits(found: Finding) -> bool:
    """RADV sizes the LDS of a hull shader at the draw, so its statistics say nothing there."""
    kiln, radv = found.kiln.stages[found.stage], found.radv.stages[found.stage]
    return bool(found.ours == -(-kiln[".lds_size"] // 512) and
                (found.stage == "HS" or found.theirs == -(-radv["LDS size"] // 512)))


def user_sgprs(found: Finding) -> tuple[int, int]:
    """Kiln's count in the register, and by its table."""
    count = found.kiln.get(found.register, "USER_SGPR")
    if found.stage != "CS":
        count += 32 * found.kiln.get(found.register, "USER_SGPR_MSB")
    first, always = (8, 8) if found.stage in ("HS", "GS") else (0, 2)
    table = found.kiln.stages[found.stage][".kiln.user_sgprs"]
    return count, max([always] + [entry[".sgpr"] + 1 for entry in table]) - first


def pads_launch_sgprs(found: Finding) -> bool:
    system = sum(found.kiln.get(found.register, name) for name in ("TGID_X_EN", "TGID_Y_EN", "TGID_Z_EN", "TG_SIZE_EN"))
    return found.job.chip in ("gfx1100", "gfx1102") and found.job.wave == 32 and found.ours + system == 16


def has_no_use_for_wave_index(found: Finding) -> bool:
    stage = found.kiln.stages["CS"]
    spirv = (found.job.folder / f"{found.pipeline}.comp.spv").read_bytes()
    return math.prod(stage[".threadgroup_dimensions"]) <= stage[".wavefront_size"] or not SUBGROUP_ID.search(spirv)


def reads_pixel_input(found: Finding) -> bool:
    """Whether the first instruction of Kiln's that names the input's VGPR has it as a source."""
    earlier = found.kiln.registers[found.register] & (found.kiln.table.masks[found.register][found.field] - 1)
    vgpr = earlier.bit_count() + (earlier & WEIGHT_PAIRS).bit_count()
    first = re.search(rf"^.*\bv{vgpr}\b.*$", found.kiln.code["PS"], re.M)
    return first is not None and re.search(rf",.*\bv{vgpr}\b", first[0]) is not None


def flat_attributes(kiln: Side) -> dict[int, bool]:
    """For each attribute that the pixel shader's code reads, whether it never interpolates it."""
    code = kiln.code["PS"]
    flat: dict[int, bool] = {}
    for read in re.finditer(r"^\t(\w+) (v\d+),.* attr(\d+)\.", code, re.M):
        user = read[1]
        if user in ("lds_param_load", "ds_param_load"):
            next_use = re.compile(rf"^\t(\w+) .*\b{read[2]}\b", re.M).search(code, read.end())
            user = next_use[1] if next_use else ""
        flat[int(read[3])] = flat.get(int(read[3]), True) and not user.startswith("v_interp_p")
    return flat


def routes(side: Side) -> list[dict[str, int]]:
    registers = (f"SPI_PS_INPUT_CNTL_{n}" for n in range(side.get("SPI_PS_IN_CONTROL", "NUM_INTERP")))
    return [side.table.split(register, side.registers[register]) for register in registers]


def parameters_fit(found: Finding) -> bool:
    """Kiln's attributes are those that its code reads. They take the parameters in order, all are taken, and none
    that is exported lies beyond them."""
    kiln = found.kiln
    flat = flat_attributes(kiln)
    all_routes = routes(kiln)
    taken = {n: route for n, route in enumerate(all_routes) if route["OFFSET"] != DEFAULT_VALUE}
    exported = {int(n) for code in kiln.code.values() for n in re.findall(r"exp param(\d+)", code)}
    return (sorted(flat) == list(range(len(all_routes))) and
            all(route["FLAT_SHADE"] == flat[n] for n, route in taken.items()) and
            [route["OFFSET"] for route in taken.values()] == list(range(len(taken))) and
            kiln.get("SPI_VS_OUT_CONFIG", "VS_EXPORT_COUNT") == max(len(taken), 1) - 1 and
            (is_vega(found) or kiln.get("SPI_VS_OUT_CONFIG", "NO_PC_EXPORT") == (not taken)) and
            exported <= set(range(len(taken))))


def group_size(found: Finding) -> tuple[int, int]:
    """The most vertices and primitives in one of Kiln's groups."""
    if is_from_rdna3(found):
        return found.kiln.get("GE_CNTL", "VERTS_PER_SUBGRP"), found.kiln.get("GE_CNTL", "PRIMS_PER_SUBGRP")
    return (found.kiln.get("VGT_GS_ONCHIP_CNTL", "ES_VERTS_PER_SUBGRP"),
            found.kiln.get("VGT_GS_ONCHIP_CNTL", "GS_PRIMS_PER_SUBGRP"))


def geometry_group_fits(found: Finding) -> bool:
    """Kiln's registers agree on the size of a group, and that is within the limits that Mesa keeps."""
    get = found.kiln.get
    vertices, primitives = group_size(found)
    threads = primitives * get("VGT_GS_INSTANCE_CNT", "CNT")
    most_emitted = get("VGT_GS_MAX_VERT_OUT", "MAX_VERT_OUT")
    if not get("VGT_SHADER_STAGES_EN", "GS_EN") or min(vertices, primitives) < 1:
        return False
    if not is_from_rdna3(found) and get("VGT_GS_ONCHIP_CNTL", "GS_INST_PRIMS_IN_SUBGRP") != threads:
        return False
    if is_vega(found):
        emitted = get("VGT_GS_MAX_PRIMS_PER_SUBGROUP", "MAX_PRIMS_PER_SUBGROUP")
        return vertices <= 250 and threads <= 127 and emitted == threads * most_emitted <= 32768
    if not is_from_rdna3(found) and group_size(found) != (get("GE_CNTL", "VERT_GRP_SIZE"),
                                                          get("GE_CNTL", "PRIM_GRP_SIZE")):
        return False
    lanes = most_emitted * (1 if get("VGT_GS_INSTANCE_CNT", "EN_MAX_VERT_OUT_PER_GS_INSTANCE") else threads)
    return 29 <= vertices <= 251 and get("GE_MAX_OUTPUT_PER_SUBGROUP", "MAX_VERTS_PER_SUBGROUP") == lanes <= 256


def patches_fit_one_wave(found: Finding) -> bool:
    points = max(found.kiln.get(found.register, name) for name in ("HS_NUM_INPUT_CP", "HS_NUM_OUTPUT_CP"))
    return bool(1 <= found.ours * points <= found.kiln.stages["HS"][".wavefront_size"])
