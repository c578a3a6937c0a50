python: ["3.13"]
