gfx: ["gfx103X-igpu"]
gfx_label: ["gfx103x_igpu"]
gfx_isa: ["==10.3.3|==10.3.5|==10.3.6"]
