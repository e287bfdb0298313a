if(NOT TARGET pugixml::pugixml)
  add_library(pugixml::pugixml INTERFACE IMPORTED GLOBAL)
  target_link_libraries(pugixml::pugixml INTERFACE pugixml)
endif()
