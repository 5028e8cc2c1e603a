"""The registers that RADV programs for a draw or dispatch, and that a pipeline file leaves to its driver."""
from collections.abc import Callable

from findings import ONLY_RADV, Difference, Finding


def left_out(registers: str, reason: str, holds: Callable[[Finding], bool] = lambda found: True) -> Difference:
    return Difference(rf"({'|'.join(registers.split())})\.{ONLY_RADV}", reason, holds)


def iterates_samples_alike(found: Finding) -> bool:
    if found.job.state.get("samples", 1) == 1:
        return True
    return (found.radv.get(found.register, "PS_ITER_SAMPLES") != 0) == found.kiln.per_sample


# These depend on a shader.
SHADER_REGISTERS = [
    left_out(r"COMPUTE_PGM_LO SPI_SHADER_PGM_(LO|HI)_(LS|ES|VS|PS)", "Where the driver has put the code"),
    left_out(r"COMPUTE_USER_DATA_\d+ SPI_SHADER_USER_DATA_(LS|HS|ES|GS|VS|PS)_\d+",
             "The driver fills these in from the file's table of user SGPRs"),
    left_out(r"COMPUTE_RESOURCE_LIMITS GE_PC_ALLOC SPI_SHADER_LATE_ALLOC_VS SPI_SHADER_PGM_RSRC3_[GV]S "
             r"SPI_SHADER_PGM_RSRC4_GS", "How waves are spread depends on the compute units of the very card"),
    left_out("IA_MULTI_VGT_PARAM",
             "Depends on the draw and on the card's shader engines; docs/abi.md says what to set"),
    left_out("DB_EQAA", "Sample counts; whether the pixel shader runs for each is checked against the file",
             iterates_samples_alike),
    left_out("PA_SC_SHADER_CONTROL VGT_DRAW_PAYLOAD_CNTL VGT_REUSE_OFF",
             "0, as only features that Kiln lacks need another value", lambda found: found.theirs == 0),
    left_out(r"SX_PS_DOWNCONVERT SX_BLEND_OPT_(CONTROL|EPSILON) SX_MRT\d_BLEND_OPT",
             "Speeds up blending; a driver derives it from the attachments and SPI_SHADER_COL_FORMAT"),
    left_out("PA_SC_HISZ_CONTROL", "Hierarchical depth, which a driver sets up; Kiln promises no conservative depth"),
    left_out("DB_VRS_OVERRIDE_CNTL GE_VRS_RATE PA_CL_VRS_CNTL PA_SC_VRS_OVERRIDE_CNTL",
             "Shading rates, which RADV lowers where a pixel shader would not notice; Kiln's code takes the full rate"),
]

FIXED_FUNCTION = [
    left_out(r"CB_BLEND\d_CONTROL CB_BLEND_(RED|GREEN|BLUE|ALPHA) CB_COLOR\d_INFO CB_COLOR_CONTROL CB_DCC_CONTROL "
             r"CB_TARGET_MASK", "Colour attachments and blending"),
    left_out(r"DB_(ALPHA_TO_MASK|COUNT_CONTROL|DEPTH_CONTROL|DFSM_CONTROL|RENDER_CONTROL|RENDER_OVERRIDE2?) "
             r"DB_(STENCIL|Z)_INFO DB_VIEWPORT_CONTROL PA_SC_HIZ_INFO", "The depth attachment, its tests and queries"),
    left_out(r"PA_CL_CLIP_CNTL PA_CL_GB_\w+_ADJ PA_CL_VPORT_\w+ PA_SC_VPORT_\w+ PA_SC_(SCREEN|WINDOW)_SCISSOR_\w\w "
             r"PA_SC_CLIPRECT_RULE PA_SU_HARDWARE_SCREEN_OFFSET", "Viewports and scissors"),
    left_out(r"PA_SC_AA_\w+ PA_SC_CENTROID_PRIORITY_\d PA_SC_(BINNER|MODE)_CNTL_\d PA_SC_LINE_(CNTL|STIPPLE) "
             r"PA_SC_LINE_STIPPLE_RESET PA_SC_SAMPLE_PROPERTIES "
             r"PA_SC_CONSERVATIVE_RASTERIZATION_CNTL PA_SU_(LINE|PRIM_FILTER|SC_MODE)_CNTL PA_SU_POLY_OFFSET_\w+",
             "Rasterisation and sample locations"),
    left_out(r"(GE|VGT)_MULTI_PRIM_IB_RESET_EN VGT_(DRAW|EVENT)_INITIATOR VGT_(INDEX|PRIMITIVE)_TYPE",
             "The draw itself"),
]

DRIVER_REGISTERS = SHADER_REGISTERS + FIXED_FUNCTION
