foreach(part support launch frontend effects term solver model)
  add_subdirectory(${part})
endforeach()
