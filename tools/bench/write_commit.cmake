# Writes the commit of the checkout SOURCE into FILE, with `-dirty` if it has changes.
execute_process(COMMAND git --git-dir=.git describe --always --dirty --abbrev=12 WORKING_DIRECTORY ${SOURCE}
                OUTPUT_VARIABLE commit ERROR_QUIET)
file(WRITE ${FILE} "${commit}")
