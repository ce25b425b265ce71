/* Class descriptors. */
#ifndef TENURE_CLASS_H
#define TENURE_CLASS_H

void tenure_classes_shutdown(void);

#endif
