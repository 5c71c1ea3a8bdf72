from iriscap.cli.main import main

main()
