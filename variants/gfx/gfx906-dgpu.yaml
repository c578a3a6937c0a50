gfx: ["gfx906-dgpu"]
gfx_label: ["gfx906_dgpu"]
gfx_isa: ["==9.0.6"]
