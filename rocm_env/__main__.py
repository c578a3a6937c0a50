from rocm_env.cli.main import main

raise SystemExit(main())
