python: ["3.11"]
