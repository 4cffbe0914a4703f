/* What the tool does about signals, which a library must leave to its program. */
#pragma once

/* Has the signals that end the tool remove a draft that has a name, and makes a limit on file sizes a plain error. */
void guard_drafts(void);
