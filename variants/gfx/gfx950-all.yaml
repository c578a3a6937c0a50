gfx: ["gfx950-all"]
gfx_label: ["gfx950_all"]
gfx_isa: ["==9.5.0"]
