# A walk round a furnished room: nothing is hard.
scene: room
