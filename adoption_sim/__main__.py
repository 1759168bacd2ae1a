from adoption_sim.cli import main

main()
