pytorch: ["2.11"]
rocm: ["7.2"]
headers_python: ["3.12"]
