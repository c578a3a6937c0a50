gfx: ["gfx101X-dgpu"]
gfx_label: ["gfx101x_dgpu"]
gfx_isa: ["==10.1.0|==10.1.1|==10.1.2"]
