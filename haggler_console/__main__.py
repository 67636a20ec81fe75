from haggler_console.main import main

main()
