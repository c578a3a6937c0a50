pytorch: ["2.14"]
rocm: ["7.14"]
headers_python: ["3.13"]
