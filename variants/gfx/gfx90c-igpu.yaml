gfx: ["gfx90c-igpu"]
gfx_label: ["gfx90c_igpu"]
gfx_isa: ["==9.0.12"]
