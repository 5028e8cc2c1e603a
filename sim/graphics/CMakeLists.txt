kiln_library(kiln_sim_graphics
  SOURCES active_stages.cpp assembly.cpp blend.cpp clip.cpp color_output.cpp depth_stencil.cpp draw.cpp
          geometry_emitter.cpp hull_stage.cpp logic_op.cpp pixel_exports.cpp pixel_inputs.cpp pixel_queue.cpp
          pixel_shader.cpp pixel_stage.cpp register_errata.cpp scan.cpp setup.cpp stage_program.cpp tessellator.cpp
          vertex_exports.cpp vertex_stage.cpp
  LINK kiln_sim)
kiln_test(sim_graphics_test
  SOURCES tests/draw_test.cpp tests/geometry_test.cpp tests/merged_stages_test.cpp tests/register_errata_test.cpp
          tests/rings_test.cpp tests/rules_test.cpp tests/tessellator_test.cpp tests/threads_test.cpp
  LINK kiln_sim_graphics)
