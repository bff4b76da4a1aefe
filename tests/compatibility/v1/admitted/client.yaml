public_key: "7b0d47d93427f8311160781c7c733fd89f88970aef490d8aa0ee19a4cb8a1b14"
roles: [submitter, gateway, operator]
tenant: lab
