"""Recordings to samples, pitch and energy."""

_USUAL = ".mp3 .m4a .m4b .aac .flac .ogg .oga .opus .wav .aif .aiff"
_RARE = ".aifc .w64 .rf64 .caf .au .sph .nist .wv .mka .wma .mp2 .ac3 .amr .weba"
_VIDEO = ".mp4 .m4v .mov .mkv .webm .avi .wmv .asf .mpg .mpeg .mts .m2ts .ts .3gp .flv .ogv .mxf"
# People keep these beside the WAV or MP3 file that they made from them, which is then the one to read.
SOURCE_SUFFIXES = (*_RARE.split(), *_VIDEO.split())
AUDIO_SUFFIXES = (*_USUAL.split(), *SOURCE_SUFFIXES)
