from vidtell.cli import main

main()
