# Checks of the example apps. Each takes the path of a build of its app.

# Runs the app on the store in WORK_DIR, and compares its exit status and all that it prints.
function(expect program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "INPUT;STATUS;PRINTS" "ARGS")
  if(NOT arg_INPUT)
    set(arg_INPUT /dev/null)
  endif()
  if(NOT arg_STATUS)
    set(arg_STATUS 0)
  endif()
  execute_process(COMMAND "${program}" "${WORK_DIR}/data" "${WORK_DIR}/flash" ${arg_ARGS}
                  INPUT_FILE "${arg_INPUT}" RESULT_VARIABLE status
                  OUTPUT_VARIABLE printed ERROR_VARIABLE printed)
  if(NOT status EQUAL arg_STATUS OR NOT printed MATCHES "^${arg_PRINTS}$")
    message(FATAL_ERROR "${program} ${arg_ARGS} ended with ${status}, and printed:\n${printed}")
  endif()
endfunction()

function(clear_store)
  file(MAKE_DIRECTORY "${WORK_DIR}")
  file(REMOVE_RECURSE "${WORK_DIR}/data" "${WORK_DIR}/flash")
endfunction()

function(check_pet_store program)
  clear_store()
  set(first "order 1 for ada: 1 x angelfish, 3 x goldfish, total 33.00\n")
  set(angelfish "angelfish: Large Angelfish, 16.50, 9 in stock\n")
  expect("${program}" INPUT "${SOURCE_DIR}/examples/pet_store/opening_day.txt" PRINTS
         "${first}order 2 for ben: 1 x parrot, total 193.50\n${angelfish}goldfish: Common Goldfish, 5.50, 37 in stock\n")

  # A refused order takes nothing from stock.
  expect("${program}" ARGS order ada angelfish 1 parrot 1 parrot 1 STATUS 1
         PRINTS "pet_store: only 1 of parrot in stock\n")
  expect("${program}" ARGS order ada dodo 1 STATUS 1 PRINTS "pet_store: there is no product dodo\n")
  expect("${program}" ARGS order ada parrot one STATUS 1
         PRINTS "pet_store: a quantity is out of range\n")

  # Numbers go on after a restart, and the indexes follow their tables.
  set(third "order 3 for ada: 1 x parrot, total 193.50\n")
  file(WRITE "${WORK_DIR}/input"
       "order ada parrot 1\r\nproduct goldfish pond 505 7 Koi\r\norders ada\r\norders ad\r\n"
       "browse fish\r\nbrowse pond")
  expect("${program}" INPUT "${WORK_DIR}/input"
         PRINTS "${third}${first}${third}${angelfish}goldfish: Koi, 5.05, 7 in stock\n")
  clear_store()
endfunction()

function(check_event_archive program)
  clear_store()
  expect("${program}" ARGS check STATUS 1 PRINTS "event_archive: there is no store in .*")
  expect("${program}" ARGS import INPUT "${SOURCE_DIR}/examples/event_archive/events.txt"
         PRINTS "imported 7 events\n")
  expect("${program}" ARGS get 2026-03-01T09:15:00 freezer
         PRINTS "2026-03-01T09:15:00 freezer alarm 4 degrees above the limit\n")

  # An import that is out of order adds nothing.
  file(WRITE "${WORK_DIR}/input" "2026-03-05T10:00:00 a early\n2026-03-04T10:00:00 a late\n")
  expect("${program}" ARGS import INPUT "${WORK_DIR}/input" STATUS 1
         PRINTS "event_archive: line 2: .*")
  expect("${program}" ARGS get 2026-03-05T10:00:00 a STATUS 1
         PRINTS "event_archive: there is no event 2026-03-05T10:00:00 a\n")

  file(WRITE "${WORK_DIR}/input" "2026-03-04T10:00:00 a early\r2026-03-05T10:00:00 a late\r")
  expect("${program}" ARGS import INPUT "${WORK_DIR}/input" STATUS 1
         PRINTS "event_archive: lines must end with LF or CRLF\n")

  expect("${program}" ARGS warm 2026-03 2026-04 PRINTS "the range is on flash\n")
  expect("${program}" ARGS report 2026-03 2026-04 PRINTS
         "2026-03-01 alarm 1\n2026-03-01 motion 1\n2026-03-01 opened 2\n2026-03-02 opened 1\n")
  expect("${program}" ARGS report March April STATUS 2 PRINTS "Usage: .*")
  expect("${program}" ARGS check PRINTS "the archive is sound\n")
  clear_store()
endfunction()
