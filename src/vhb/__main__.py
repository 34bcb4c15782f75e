from vhb.cli import main

main()
