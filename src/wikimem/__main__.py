from wikimem._front.cli import main

main()
