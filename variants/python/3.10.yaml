python: ["3.10"]
