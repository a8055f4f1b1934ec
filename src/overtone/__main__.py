from overtone.cli import main

main()
