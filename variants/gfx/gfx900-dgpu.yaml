gfx: ["gfx900-dgpu"]
gfx_label: ["gfx900_dgpu"]
gfx_isa: ["==9.0.0"]
