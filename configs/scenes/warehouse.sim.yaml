# Aisles that look alike, for trying --within.
scene: warehouse
