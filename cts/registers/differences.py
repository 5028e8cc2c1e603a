"""Every way in which Kiln's register values may differ from RADV's: the field, the reason, and what must hold.

A finding that no entry covers fails the comparison, and so does an entry that covers none. radeonsi is Mesa's OpenGL
driver for the same chips.
"""
from collections.abc import Callable

import own_code as own
from driver_registers import DRIVER_REGISTERS
from findings import Difference, Finding
from own_code import is_from_rdna3, is_rdna4, is_vega

RSRC1 = r"(COMPUTE_PGM_RSRC1|SPI_SHADER_PGM_RSRC1_\w\w)"
RSRC2 = r"(COMPUTE_PGM_RSRC2|SPI_SHADER_PGM_RSRC2_\w\w)"
PS_INPUT = r"SPI_PS_INPUT_(ENA|ADDR)"
ZERO, R32, AR32, FP16, UINT16, ABGR32 = 0, 1, 3, 4, 7, 9  # Export formats.


def values(ours: int, theirs: int, condition: Callable[[Finding], object] = bool) -> Callable[[Finding], bool]:
    return lambda found: (found.ours, found.theirs) == (ours, theirs) and bool(condition(found))


def in_samples(*names: str) -> Callable[[Finding], bool]:
    """For what only the source shows."""
    return lambda found: found.pipeline in names


def depth_control(found: Finding, name: str) -> int:
    return found.kiln.get("DB_SHADER_CONTROL", name)


def has_format(found: Finding, blend: bool, *names: str) -> bool:
    target = found.job.state.get("color_targets", [{}])[0]
    return target.get("format") in names and target["blend"] == blend


def radv_exports_id_per_primitive(found: Finding) -> bool:
    return (not is_vega(found) and found.radv.get("SPI_VS_OUT_CONFIG", "PRIM_EXPORT_COUNT") == 1 and
            found.kiln.get("VGT_PRIMITIVEID_EN", "NGG_DISABLE_PROVOK_REUSE") == 1)


def has_stage(found: Finding, name: str) -> bool:
    return found.kiln.get("VGT_SHADER_STAGES_EN", f"{name}_EN") == 1


def id_vgpr(found: Finding) -> int:
    """The launch VGPR with the primitive's id."""
    return 1 if is_rdna4(found) else 2


def last_primitive_vgprs(found: Finding) -> list[int]:
    return [side.get("SPI_SHADER_PGM_RSRC1_GS", "GS_VGPR_COMP_CNT") for side in (found.kiln, found.radv)]


def keeps_unread_id(found: Finding) -> bool:
    return has_stage(found, "GS") and last_primitive_vgprs(found) == [id_vgpr(found), id_vgpr(found) - 1]


def radv_drops_point_size(found: Finding) -> bool:
    draws_points = found.radv.get("VGT_GS_OUT_PRIM_TYPE", "OUTPRIM_TYPE") == 0
    enabled = [side.get("PA_CL_VS_OUT_CNTL", "USE_VTX_POINT_SIZE") for side in (found.kiln, found.radv)]
    return enabled == [1, 0] and not draws_points


def has_position(found: Finding) -> bool:
    return any(found.kiln.get(found.register, f"POS_{axis}_FLOAT_ENA") for axis in "XY")


def radv_has_no_weights(found: Finding) -> bool:
    placeholder = 0x01 if is_rdna4(found) else 0x80
    return [side.registers[found.register] & 0xff for side in (found.kiln, found.radv)] == [0x02, placeholder]


RESOURCES = [
    Difference(RSRC1 + r"\.VGPRS", "Follows from each compiler's own VGPR count, and is checked against it",
               own.vgprs_fit),
    Difference(RSRC1 + r"\.SGPRS", "Follows from each compiler's own SGPR count, and is checked against it",
               own.sgprs_fit),
    Difference(RSRC2 + r"\.LDS_SIZE", "Follows from each compiler's own LDS layout, and is checked against its size",
               own.lds_fits),
    Difference(RSRC2 + r"\.USER_SGPR", "Each compiler has its own user SGPRs; Kiln's count is that of its table",
               lambda found: len(set(own.user_sgprs(found))) == 1),
    Difference(r"COMPUTE_PGM_RSRC2\.USER_SGPR", "Kiln pads a wave32 to 16 launch SGPRs, for an erratum that LLVM lists",
               own.pads_launch_sgprs),
    Difference(r"COMPUTE_PGM_RSRC3\.SHARED_VGPR_CNT", "A wave64 shuffle takes 8 shared VGPRs in Kiln and 16 in ACO",
               values(1, 2)),
    Difference(r"COMPUTE_PGM_RSRC1\.WGP_MODE",
               "Kiln leaves a workgroup two compute units where one would cost registers or occupancy",
               values(1, 0)),
    Difference(RSRC1 + r"\.FLOAT_MODE", "ACO rounds 16-bit results towards zero where that lets it fuse a conversion",
               lambda found: found.theirs == found.ours | 0x0c),
]

WAVE_SIZES = [
    Difference(r"COMPUTE_DISPATCH_INITIATOR\.CS_W32_EN", "RADV overrules the size asked for; each side states its own",
               lambda found: (found.ours, found.theirs) == (found.kiln.stages["CS"][".wavefront_size"] == 32,
                                                            found.radv.stages["CS"]["wave"] == 32)),
    Difference(r"COMPUTE_PGM_RSRC3\.SHARED_VGPR_CNT", "Only RADV runs the shuffle as wave64",
               values(0, 2, lambda found: found.job.wave == 32 and found.radv.stages["CS"]["wave"] == 64)),
    Difference(r"VGT_SHADER_STAGES_EN\.VS_W32_EN", "RADV gives a size to the hardware VS, which NGG does not run",
               values(0, 1, lambda found: has_stage(found, "PRIMGEN"))),
]

LAUNCH_VALUES = [
    Difference(r"COMPUTE_DISPATCH_INITIATOR\.(FORCE_START_AT_000|ORDER_MODE|TUNNEL_ENABLE)",
               "Belongs to the dispatch, not to the code; a driver adds it", values(0, 1)),
    Difference(r"SPI_SHADER_PGM_RSRC1_GS\.GS_VGPR_COMP_CNT", "RADV asks for a third corner, which the primitive lacks",
               values(0, 1, lambda found: found.radv.get("VGT_PRIMITIVE_TYPE", "PRIM_TYPE") in (1, 2))),
    Difference(r"SPI_SHADER_PGM_RSRC1_GS\.GS_VGPR_COMP_CNT",
               "For six corners the hardware loads all, whatever is asked",
               values(3, 1, lambda found: found.radv.get("VGT_PRIMITIVE_TYPE", "PRIM_TYPE") == 12)),
    Difference(r"SPI_SHADER_PGM_RSRC1_GS\.GS_VGPR_COMP_CNT",
               "RADV also asks for the primitive's id where only an evaluation shader reads its patch's",
               lambda found: last_primitive_vgprs(found) == [0, id_vgpr(found)] and has_stage(found, "HS") and
               not has_stage(found, "GS")),
    Difference(r"SPI_SHADER_PGM_RSRC2_GS\.ES_VGPR_COMP_CNT",
               "RADV also asks for the patch's id where only a geometry shader reads its primitive's",
               values(2, 3, lambda found: last_primitive_vgprs(found)[0] >= id_vgpr(found))),
    Difference(r"SPI_SHADER_PGM_RSRC1_GS\.GS_VGPR_COMP_CNT",
               "Kiln keeps a geometry shader's copy of the primitive's id, though no pixel shader reads it",
               keeps_unread_id),
    Difference(r"GE_CNTL\.BREAK_(WAVE|PRIMGRP)_AT_EOI", "Follows from that id, after tessellation",
               values(1, 0, lambda found: keeps_unread_id(found) and has_stage(found, "HS"))),
    Difference(r"COMPUTE_PGM_RSRC2\.TG_SIZE_EN",
               "Kiln needs the group info only for SubgroupId among several waves; RADV makes more from it",
               values(0, 1, own.has_no_use_for_wave_index)),
    Difference(r"COMPUTE_PGM_RSRC2\.TG_SIZE_EN", "On RDNA4 every wave has its index in ttmp8, unasked",
               values(0, 1, is_rdna4)),
    Difference(r"VGT_PRIMITIVEID_EN\.PRIMITIVEID_EN", "Kiln enables it whenever NGG loads patch ids, as radeonsi does",
               values(1, 0, lambda found: has_stage(found, "HS") and
                      found.kiln.get("SPI_SHADER_PGM_RSRC2_GS", "ES_VGPR_COMP_CNT") == 3)),
    Difference(PS_INPUT + r"\.PERSP_CENTER_ENA", "One input must be on; Kiln takes weights, as Mesa 25 does",
               values(1, 0, radv_has_no_weights)),
    Difference(PS_INPUT + r"\.(LINE_STIPPLE_TEX|PERSP_SAMPLE)_ENA",
               "One input must be on; Mesa 26 takes the first, and on RDNA4 the second",
               values(0, 1, radv_has_no_weights)),
    Difference(PS_INPUT + r"\.POS_FIXED_PT_ENA", "RADV takes whole pixel coordinates where Kiln converts the position",
               values(0, 1, has_position)),
    Difference(PS_INPUT + r"\.POS_[XYW]_FLOAT_ENA", "RADV has replaced or removed a use that Kiln's code still has",
               values(1, 0, own.reads_pixel_input)),
    Difference(PS_INPUT + r"\.ANCILLARY_ENA", "RADV reads the layer here, and decides on sample shading at the draw",
               values(0, 1, in_samples("layer", "coverage"))),
    Difference(PS_INPUT + r"\.FRONT_FACE_ENA", "RADV folds the facing of points and lines",
               values(1, 0, lambda found: found.job.state.get("topology") in ("points", "lines"))),
    Difference(r"SPI_BARYC_CNTL\.POS_FLOAT_LOCATION", "The only sample lies at the centre, so both places are the same",
               values(2, 0, lambda found: found.job.state.get("samples", 1) == 1)),
    Difference(r"SPI_PS_IN_CONTROL\.BC_OPTIMIZE_DISABLE",
               "Kiln has the hardware always give centroid weights; ACO's code chooses the centre's itself",
               values(1, 0)),
]

GROUPS = [
    Difference(r"GE_CNTL\.(PRIM_GRP_SIZE|VERT_GRP_SIZE|PRIMS_PER_SUBGRP|VERTS_PER_SUBGRP)|"
               r"VGT_GS_ONCHIP_CNTL\.[EG]S_\w+|GE_MAX_OUTPUT_PER_SUBGROUP\.MAX_VERTS_PER_SUBGROUP",
               "Each compiler sizes a geometry shader's groups for its own LDS; Kiln's are checked against the limits",
               own.geometry_group_fits),
    Difference(r"VGT_GS_MAX_PRIMS_PER_SUBGROUP\.MAX_PRIMS_PER_SUBGROUP",
               "Kiln counts what the group may emit, as radeonsi does; RADV counts its invocations",
               own.geometry_group_fits),
    Difference(r"VGT_LS_HS_CONFIG\.NUM_PATCHES", "Kiln's group of patches is one wave", own.patches_fit_one_wave),
    Difference(r"VGT_TF_PARAM\.DISTRIBUTION_MODE",
               "Sharing patches among shader engines needs other registers of the driver's, which may add it",
               values(0, 3)),
    Difference(r"VGT_SHADER_STAGES_EN\.PRIMGEN_PASSTHRU_NO_MSG",
               "The later RDNA2 chips can do without GS_ALLOC_REQ; Kiln has one code for the family, which sends it",
               values(0, 1, lambda found: found.job.chip in ("gfx1035", "gfx1036") and
                      "GS_ALLOC_REQ" in found.kiln.code["GS"])),
    Difference(r"VGT_ESGS_RING_ITEMSIZE\.only_kiln", "RADV sets the same 1 once, in commands that it does not print",
               values(1, 0)),
    Difference(r"VGT_GS_MAX_VERT_OUT\.only_kiln", "Without a geometry shader Kiln clears it, and RADV leaves it",
               values(0, 0, lambda found: not has_stage(found, "GS"))),
]

PARAMETERS = [
    Difference(r"SPI_PS_INPUT_CNTL_\d+\.(OFFSET|FLAT_SHADE|only_kiln|only_radv)|SPI_PS_IN_CONTROL\.NUM_INTERP|"
               r"(SPI_VS_OUT_CONFIG|SPI_SHADER_GS_OUT_CONFIG_PS)\.(VS_EXPORT_COUNT|NO_PC_EXPORT|NUM_INTERP)",
               "Each compiler drops, packs and orders the varyings itself; Kiln's routes are checked against its code",
               own.parameters_fit),
    Difference(r"SPI_PS_INPUT_CNTL_\d+\.PRIM_ATTR|SPI_PS_IN_CONTROL\.NUM_PRIM_INTERP|"
               r"(SPI_VS_OUT_CONFIG|SPI_SHADER_GS_OUT_CONFIG_PS)\.PRIM_EXPORT_COUNT|"
               r"VGT_SHADER_STAGES_EN\.PRIMGEN_PASSTHRU_(EN|NO_MSG)",
               "Mesa 26 exports the primitive's id with the primitive, which can then pass through",
               values(0, 1, radv_exports_id_per_primitive)),
    Difference(r"VGT_PRIMITIVEID_EN\.(PRIMITIVEID_EN|NGG_DISABLE_PROVOK_REUSE)",
               "Kiln exports the primitive's id with the provoking vertex, as radeonsi does",
               values(1, 0, radv_exports_id_per_primitive)),
    Difference(r"PA_CL_VS_OUT_CNTL\.(USE_VTX_POINT_SIZE|VS_OUT_MISC_VEC_ENA|VS_OUT_MISC_SIDE_BUS_ENA)",
               "RADV drops a point size where it draws no points; Kiln does not know the polygon mode",
               values(1, 0, radv_drops_point_size)),
    Difference(r"SPI_SHADER_POS_FORMAT\.POS\d_EXPORT_FORMAT", "The point size that RADV drops takes one more export",
               values(4, 0, radv_drops_point_size)),
]


def blends_one_wide_channel(found: Finding) -> bool:
    return has_format(found, True, "R16_UNORM", "R32_SFLOAT")


def has_one_byte_on_vega10(found: Finding) -> bool:
    return found.job.chip == "gfx900" and has_format(found, False, "R8_UNORM")


def has_unused_second_source(found: Finding) -> bool:
    attachments = found.radv.registers["CB_TARGET_MASK"]
    return not found.job.state and attachments == 0xf and found.kiln.registers["CB_SHADER_MASK"] == 0xff


def covers_by_alpha(found: Finding) -> bool:
    return is_from_rdna3(found) and found.job.state.get("alpha_to_coverage", False)


COLOR_FORMAT, COLOR_MASK = r"SPI_SHADER_COL_FORMAT\.COL\d_EXPORT_FORMAT", r"CB_SHADER_MASK\.OUTPUT\d_ENABLE"
DEPTH_FORMAT = r"SPI_SHADER_Z_FORMAT\.Z_EXPORT_FORMAT"
PIXEL_EXPORTS = [
    Difference(COLOR_FORMAT, "Kiln exports all four channels, of which the blend needs red and alpha",
               values(ABGR32, AR32, blends_one_wide_channel)),
    Difference(COLOR_MASK, "Follows from that format", values(0xf, 0x9, blends_one_wide_channel)),
    Difference(COLOR_FORMAT, "Both formats are valid; RADV saves the packing where the back end gains nothing by it",
               values(FP16, R32, has_one_byte_on_vega10)),
    Difference(COLOR_MASK, "Follows from that format", values(0xf, 0x1, has_one_byte_on_vega10)),
    Difference(COLOR_FORMAT, "Without a state, Kiln exports a second blend source too; no attachment takes it",
               values(FP16, ZERO, has_unused_second_source)),
    Difference(COLOR_MASK, "Follows from that export", values(0xf, 0, has_unused_second_source)),
    Difference(COLOR_FORMAT, "RADV names a format without any export, to speed up a pass that writes only depth",
               values(ZERO, R32, lambda found: not found.radv.registers["CB_SHADER_MASK"] and
                      not depth_control(found, "KILL_ENABLE") and not is_vega(found))),
    Difference(DEPTH_FORMAT, "RADV packs a sample mask into 16 bits if there is no depth; Kiln has one form for both",
               values(ABGR32, UINT16, lambda found: depth_control(found, "MASK_EXPORT_ENABLE"))),
    Difference(DEPTH_FORMAT, "Without a depth export, coverage comes from the colour's alpha, as in radeonsi",
               values(ZERO, AR32, covers_by_alpha)),
    Difference(DEPTH_FORMAT, "Kiln exports four channels for depth and alpha", values(ABGR32, AR32, covers_by_alpha)),
    Difference(r"DB_SHADER_CONTROL\.CONSERVATIVE_Z_EXPORT", "Kiln makes no use of the promise, which only saves time",
               values(0, 2, in_samples("greater_depth"))),
    Difference(r"DB_SHADER_CONTROL\.EXEC_ON_HIER_FAIL", "With early tests a failed pixel need not run, as in radeonsi",
               values(0, 1, lambda found: depth_control(found, "DEPTH_BEFORE_SHADER"))),
]

DIFFERENCES = RESOURCES + WAVE_SIZES + LAUNCH_VALUES + GROUPS + PARAMETERS + PIXEL_EXPORTS + DRIVER_REGISTERS
