python: ["3.14"]
