# Usage: cmake -DOUTPUT=page.cpp -P embed_page.cmake
# Puts the styles and scripts that page.html names into it, and writes it as two C++ strings.
set(folder ${CMAKE_CURRENT_LIST_DIR}/page)
file(READ ${folder}/page.html page)

function(inline pattern element)
  while(page MATCHES "${pattern}")
    file(READ ${folder}/${CMAKE_MATCH_1} content)
    string(REPLACE "${CMAKE_MATCH_0}" "<${element}>\n${content}</${element}>" page "${page}")
  endwhile()
  set(page "${page}" PARENT_SCOPE)
endfunction()
inline("<link rel=\"stylesheet\" href=\"([a-z_.]+)\">" style)
inline("<script src=\"([a-z_.]+)\"></script>" script)

string(REPLACE "<!-- data -->" ")page\";\nextern const std::string_view kPageAfterData = R\"page(" page "${page}")
file(WRITE ${OUTPUT} "#include <string_view>\nnamespace anyrig {\n"
                     "extern const std::string_view kPageBeforeData = R\"page(${page})page\";\n}\n")
