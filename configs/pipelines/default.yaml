description: Plait's best with whatever the rig has.
extends: lio
