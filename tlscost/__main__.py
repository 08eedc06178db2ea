from tlscost.cli import main

main()
