from kuberoom.cli.main import main

main()
