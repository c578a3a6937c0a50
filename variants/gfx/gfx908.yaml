gfx: ["gfx908"]
gfx_label: ["gfx908"]
gfx_isa: ["==9.0.8"]
